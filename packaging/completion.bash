# Bash completion for stepcount. Subcommands, options and their values are read from --help, and
# function names from --complete. Nothing on the line, and no name, is ever evaluated.
# It does not need the bash-completion package, whose words are cut at the colons of C++ names.

# Splits its argument as the shell would. Sets `words` to the words without their quoting, of which
# the last may be empty, and sets `open` to the quote that is left open, if any.
_stepcount_split() {
    local text=$1 word='' char begun='' i
    words=() open=''
    for ((i = 0; i < ${#text}; i++)); do
        char=${text:i:1}
        case $open$char in
        \'\' | \"\") open='' ;;
        \' | \") open=$char ;;
        \\) word+=${text: ++i:1} ;;
        \"\\) [[ ${text:i+1:1} == [^\$\`\"\\] ]] && word+=$char || word+=${text: ++i:1} ;;
        [[:space:]])
            [[ $begun ]] && words+=("$word")
            word='' begun=''
            continue
            ;;
        *) word+=$char ;;
        esac
        begun=yes
    done
    words+=("$word")
}

# Offers those of its arguments that start with `value`. Bash replaces `typed`, which may be only
# the end of `value`, so each reply is `typed` followed by the rest of the name, quoted to suit.
_stepcount_offer() {
    local name rest names=()
    for name; do
        [[ $name == "$value"* ]] || continue
        names+=("$name")
        rest=${name:${#value}}
        case $open in
        \') rest=${rest//\'/"'\\''"} ;;
        \")
            rest=${rest//\\/"\\\\"} rest=${rest//\$/"\\\$"} rest=${rest//\`/"\\\`"}
            rest=${rest//\"/"\\\""} rest=${rest//!/"\"\\!\""}
            ;;
        *) [[ $rest ]] && printf -v rest %q "$rest" ;;
        esac
        rest=$typed$rest
        # Readline would take a quote at the start of a reply for the open quote, so it is doubled.
        [[ $open && $rest == "$open"* ]] && rest=$open$rest
        COMPREPLY+=("$rest")
    done
    # Readline closes the open quote only at the end of the line, so a single reply closes it.
    ((${#names[@]} == 1)) && COMPREPLY[0]+=$open
    # A second Tab only lists the replies, so they are the whole names, unquoted.
    if ((${COMP_TYPE:-0} == 63 && ${#names[@]} > 1)); then
        COMPREPLY=("${names[@]}")
    fi
}

# Offers the names in the list of the help that has this title, such as "Formats: text, csv".
_stepcount_offer_list() {
    local names pattern=$'\n'"$1:(([^"$'\n'"]|"$'\n'" )*)"
    [[ $help =~ $pattern ]] || return 0
    IFS=$', \n' read -rd '' -a names <<<"${BASH_REMATCH[1]}"
    _stepcount_offer "${names[@]}"
}

# Offers the names of the functions in the programs or profiles that are its arguments.
_stepcount_offer_functions() {
    local file names
    mapfile -t names < <(for file; do
        "$tool" --complete="$value" -- "${file/#\~\//"$HOME"/}" 2>/dev/null </dev/null
    done | LC_ALL=C sort -u)
    _stepcount_offer "${names[@]}"
}

# Sets `help`, and `takes` to the placeholder of each option's value, which is empty for a flag.
_stepcount_read_options() {
    local line pattern='^  ((-[a-z]), )?(--[a-z0-9-]+)(=([^ ]+))?'
    help=$("$tool" ${subcommand:+"$subcommand"} --help 2>/dev/null </dev/null)
    takes=()
    while IFS= read -r line; do
        [[ $line =~ $pattern ]] || continue
        takes[${BASH_REMATCH[3]}]=${BASH_REMATCH[5]}
        [[ ${BASH_REMATCH[2]} ]] && takes[${BASH_REMATCH[2]}]=${BASH_REMATCH[5]}
    done <<<"$help"
}

# Sets `subcommands`, and `subcommand` if the line has one before the cursor.
_stepcount_read_subcommands() {
    local line pattern='^  ([a-z]+)  '
    while IFS= read -r line; do
        [[ $line =~ $pattern ]] || continue
        subcommands+=("${BASH_REMATCH[1]}")
        ((cursor > 1)) && [[ ${words[1]} == "${BASH_REMATCH[1]}" ]] && subcommand=${words[1]}
    done <<<"$help"
}

# Sets `operands`, and `role` to what the word at the cursor is: option, operand, argument (of the
# program), or the option whose value it is. What follows a program's name is the program's.
_stepcount_read_line() {
    local i word kind pending='' ended='' runs=''
    [[ $help == *'PROGRAM [ARG...]'* ]] && runs=yes
    for ((i = ${#subcommand} ? 2 : 1; i < ${#words[@]}; i++)); do
        word=${words[i]}
        if [[ $pending ]]; then
            kind=$pending pending=''
        elif [[ $runs && ${#operands[@]} -gt 0 ]]; then
            kind=argument
        elif [[ $word == -* && ! $ended ]]; then
            kind=option
            [[ $word == -- ]] && ended=yes
            [[ ${takes[$word]-} ]] && pending=$word
        else
            kind=operand
            [[ $runs ]] && kind=program
            operands+=("$word")
        fi
        ((i == cursor)) && role=$kind
    done
}

_stepcount_offer_value() {
    case $role:${takes[$role]-} in
    -f:* | --func:* | --skip:* | --from:* | --to:*) _stepcount_offer_functions "${operands[@]}" ;;
    --pool-*)
        _stepcount_offer_functions "${operands[@]}"
        compopt -o nospace
        ;;
    --table:*)
        value=${value##*,}
        _stepcount_offer_list Tables
        ;;
    --model:*)
        value=${value##*,}
        _stepcount_offer_list Models
        compopt -o default
        ;;
    *:FORMAT) _stepcount_offer_list Formats ;;
    *:ENGINE) _stepcount_offer_list Engines ;;
    *:FILE | *:PATH | *:ENDPOINT) compopt -o default ;;
    *:DIR) compopt -o dirnames ;;
    esac
}

_stepcount_offer_program() {
    local names
    ((cursor == 1)) && _stepcount_offer "${subcommands[@]}"
    if [[ $value && $value != */* && ${#COMPREPLY[@]} == 0 ]]; then
        mapfile -t names < <(compgen -c -- "$value" | LC_ALL=C sort -u)
        _stepcount_offer "${names[@]}"
        compopt -o plusdirs
    fi
    compopt -o default
}

_stepcount() {
    local typed=$2 words open cursor value tool help role='' subcommand='' subcommands=() operands=()
    local -A takes
    COMPREPLY=()
    _stepcount_split "${COMP_LINE:0:COMP_POINT}"
    cursor=$((${#words[@]} - 1)) value=${words[-1]} tool=${words[0]/#\~\//"$HOME"/}
    local quote=$open before=("${words[@]}")
    if [[ ${COMP_LINE:COMP_POINT} == [[:space:]]* ]]; then
        # A quote that is open at the cursor must not swallow the program's name.
        _stepcount_split "${COMP_LINE:COMP_POINT}"
        [[ $quote && $open == "$quote" ]] && _stepcount_split "$COMP_LINE" ||
            words=("${before[@]}" "${words[@]}")
    else
        _stepcount_split "$COMP_LINE"
    fi
    [[ ${#words[@]} -gt $((cursor + 1)) && ! ${words[-1]} ]] && unset 'words[-1]'
    open=$quote
    # The common prefix of several escaped names may end in a lone backslash, which is dropped.
    [[ $open != \' && $typed =~ (^|[^\\])(\\\\)*\\$ ]] && typed=${typed%?}

    _stepcount_read_options
    _stepcount_read_subcommands
    [[ $subcommand ]] && _stepcount_read_options
    _stepcount_read_line
    if [[ $role == option && $value == --*=* ]]; then
        role=${value%%=*} value=${value#*=}
    fi
    case $subcommand:$role in
    *:option)
        [[ $value == - ]] && value=-- typed=--
        _stepcount_offer "${!takes[@]}"
        ;;
    *:-*) _stepcount_offer_value ;;
    *:program) _stepcount_offer_program ;;
    models:*) _stepcount_offer_list Models ;;
    *) compopt -o default ;;
    esac
    return 0
}

complete -F _stepcount stepcount
