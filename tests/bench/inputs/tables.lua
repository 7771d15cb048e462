-- Tables, strings and closures. The argument is the number of rounds.
local rounds = tonumber(arg[1]) or 30

local function generator(seed)
    return function(limit)
        seed = (seed * 1103515245 + 12345) % 2147483648
        return seed // 256 % limit + 1
    end
end

local function word(random)
    local letters = {}
    for i = 1, random(3) + 1 do
        letters[i] = string.char(96 + random(9))
    end
    return table.concat(letters)
end

local function map(list, transform)
    local mapped = {}
    for i, item in ipairs(list) do
        mapped[i] = transform(item)
    end
    return mapped
end

local checksum = 0
for round = 1, rounds do
    local random = generator(round)
    local words, counts, entries = {}, {}, {}
    for i = 1, 4000 do
        words[i] = word(random)
    end
    for found in table.concat(words, " "):gmatch("%a+") do
        if not counts[found] then
            counts[found] = {word = found, count = 0}
            entries[#entries + 1] = counts[found]
        end
        counts[found].count = counts[found].count + 1
    end
    table.sort(entries, function(a, b)
        if a.count ~= b.count then
            return a.count > b.count
        end
        return a.word < b.word
    end)
    local lines = map(entries, function(entry)
        return string.format("%s=%d", entry.word:upper(), entry.count * round)
    end)
    checksum = (checksum * 31 + #table.concat(lines, ",")) % 1000000007
end
print(checksum)
