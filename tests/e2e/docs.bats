#!/usr/bin/env bats
# Every page, heading and file that the README and the manual refer to exists.

load helpers
load once

ROOT=$(realpath "$BATS_TEST_DIRNAME/../..")

# anchors PAGE: prints the anchors that GitHub gives the page's headings.
anchors() {
    # shellcheck disable=SC2016 # Markdown's fences
    sed -En '/^```/,/^```/d; s/^#+ //p' "$1" | tr 'A-Z ' 'a-z-' | tr -cd 'a-z0-9_\n-'
}

# dead_links PAGE...: prints each link whose file or heading does not exist.
dead_links() {
    local page link file
    for page; do
        while read -r link; do
            file=${page%/*}/${link%%#*}
            [[ $link != \#* ]] || file=$page
            if [[ ! -e $file ]] || { [[ $link == *#* ]] && ! grep -qxF "${link#*#}" <(anchors "$file"); }; then
                echo "${page##*/}: $link"
            fi
        done < <(grep -oE '\]\([^):]+\)' "$page" | sed -E 's/^..|.$//g')
    done
}

@test "every link leads to a file and a heading" {
    printf '%s\n' "# It's \`--one\`" '[a](#its---one) [b](bad.md#two) [c](gone.md)' >bad.md
    dead_links ./bad.md "$ROOT/README.md" "$ROOT"/docs/*.md >dead
    holds dead 'bad.md: bad.md#two' 'bad.md: gone.md'
}

@test "the README lists every page of the manual" {
    local page
    for page in "$ROOT"/docs/*.md; do
        has "$ROOT/README.md" "^\| \[[^]]+\]\(docs/${page##*/}\)"
    done
}

@test "the files and folders that the architecture names exist" {
    local name
    (cd "$ROOT" && find .ci docs driver mi packaging reports tests -printf '/%p\n' -type d -printf '/%p/\n') >paths
    # shellcheck disable=SC2016 # Markdown's quotes
    grep -oE '`[a-z_./0-9]*(/[a-z_./0-9]*|\.[ch])`' "$ROOT/docs/architecture.md" | tr -d '`' |
        grep -v '^x\.' >names
    has names '^driver/cli/$'
    while read -r name; do
        grep -q -- "/$name\$" paths || fail "there is no $name"
    done <names
}
