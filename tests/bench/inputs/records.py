# Dicts, sorting and JSON. The argument is the number of records.
import json
import sys


def make_records(count):
    seed = 1
    for number in range(count):
        seed = (seed * 1103515245 + 12345) % 2**31
        yield {
            "id": number,
            "town": f"town{seed // 256 % 500}",
            "score": seed % 10007 / 7,
            "tags": [f"tag{(seed >> shift) % 40}" for shift in (8, 12, 16)],
        }


records = json.loads(json.dumps(list(make_records(int(sys.argv[1])))))
records.sort(key=lambda record: (record["town"], -record["score"]))
towns, tags = {}, {}
for record in records:
    towns.setdefault(record["town"], []).append(record["score"])
    for tag in record["tags"]:
        tags[tag] = tags.get(tag, 0) + 1
summary = {town: round(sum(scores) / len(scores), 2) for town, scores in towns.items()}
print(len(json.dumps(summary, sort_keys=True)), sorted(tags.items())[:2])
