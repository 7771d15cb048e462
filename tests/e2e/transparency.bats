#!/usr/bin/env bats
# The distribution's own programs print and return what they do alone, traced whole and with --func.

load helpers
load engines

TIMEOUT=$((3 * TIMEOUT))

# FUNCTION [OPTION]... -- PROGRAM ARG...: the program has to call the function.
runs_as_alone() {
    local options=("${@:2}") command=("${@:2}") choice status=0
    while [ "${command[0]}" != -- ]; do
        command=("${command[@]:1}")
    done
    needs_tool "${command[1]}"
    [ -e input ] || : >input
    limited "${command[@]:1}" <input >alone.out 2>alone.err || status=$?
    [ -s alone.out ] || fail "it printed nothing alone:" "$(cat alone.err)" || return
    for choice in --counts-only --func="$1"; do
        exits $status stepcount "$choice" -o profile.json --report tables "${options[@]}" <input &&
            cmp alone.out out && diff -u alone.err err &&
            has profile.json '^  "complete": true' '^  "engine": "fast"' ||
            fail "with $choice" "$(cat tables)" || return
    done
}

numbers() {
    awk -v count="$1" 'BEGIN { for (i = 1; i <= count; i++) print i * 7919 % 10007 }' >input
}

@test "perl, with a module that it loads, a child and a signal" {
    # shellcheck disable=SC2016 # for Perl
    runs_as_alone Perl_hv_common -- perl -MPOSIX -e '$SIG{USR1} = sub { print "caught\n" };
        my %h = map { $_ => floor($_ / 3) } 1 .. 1000; kill USR1 => $$;
        print scalar(keys %h), `echo child`, join(" ", sort keys %ENV) =~ /LD_BIND/ + 0; exit 3'
}

@test "python3, with threads and an extension" {
    runs_as_alone PyDict_SetItem -- /usr/bin/python3 -S -c 'import _json, sys, threading
done = []
threads = [threading.Thread(target=lambda n=n: done.append(sum(range(n)))) for n in (10, 10000)]
[t.start() for t in threads]; [t.join() for t in threads]
print(_json.encode_basestring(str(sorted(done)))); sys.exit(4)'
}

@test "java, with its compiler and collector" {
    needs_tool javac
    cat >Sum.java <<'END'
public class Sum {
    public static void main(String[] arguments) {
        long sum = 0;
        for (int i = 0; i < 300000; i++)
            sum += new int[] {i, 1}[i & 1];
        try {
            sum += ((String) null).length();
        } catch (NullPointerException expected) {
            System.gc();
        }
        System.out.println(sum);
        System.exit(5);
    }
}
END
    javac -J-XX:TieredStopAtLevel=1 Sum.java
    runs_as_alone JVM_GC -- java -Xshare:auto -XX:TieredStopAtLevel=1 -cp . Sum
}

@test "a Go program, with a collector and goroutines" {
    needs_tool go
    GOCACHE=${STEPCOUNT%/*}/go-cache go build -o gofmt cmd/gofmt
    cp "$(go env GOROOT)/src/go/parser/resolver.go" input
    GOGC=10 runs_as_alone 'go/parser.ParseFile' -- ./gofmt
}

@test "ripgrep, a Rust program, with threads" {
    numbers 20000 && cp input one && cp input two
    runs_as_alone read -- rg --threads 2 --no-filename --count '^7.*9$' one two
}

@test "sqlite3" {
    runs_as_alone sqlite3_step -- sqlite3 :memory: 'create table t(x); with recursive c(x) as
        (select 1 union all select x + 1 from c where x < 2000) insert into t select x * x % 97 from c;
        select x, count(*) from t group by x order by 2, 1 limit 5'
}

@test "gcc, with its children" {
    echo 'int twice(int x) { return 2 * x; }' >input
    runs_as_alone malloc --follow-children -- gcc -O1 -S -xc - -o -
    runs_as_alone malloc -- gcc -O1 -S -xc - -o -
}

@test "git" {
    seq 100 >old && seq 3 103 >new
    runs_as_alone malloc -- git diff --no-index --stat --patch old new
}

@test "xz, with threads" {
    numbers 100000
    runs_as_alone lzma_code -- xz --threads 2 --block-size 100000 -1
}

@test "bash, with a trap, a pipe and a limit" {
    # shellcheck disable=SC2016 # for the inner shell
    runs_as_alone execute_command -- bash -c 'trap "echo left" EXIT; ulimit -v 500000; ulimit -v
        for i in 1 2 3; do echo $((i * i)); done | tac; exit 6'
}

@test "sort, with threads" {
    numbers 140000
    runs_as_alone memcmp -- sort --parallel 2 -S 20M
}

@test "awk" {
    numbers 5000
    # shellcheck disable=SC2016 # for awk
    runs_as_alone malloc -- awk '{ sum += sqrt($1) } END { printf "%.3f\n", sum }'
}

@test "make, with its jobs" {
    printf 'all: a b\na b:\n\t@echo $@\n' >input
    runs_as_alone malloc -- make -f -
}
