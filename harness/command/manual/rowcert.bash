# shellcheck shell=bash
# Completion for rowcert. It reads the program's --help, so it knows whatever that version does.

_rowcert_help() {
    ARGP_HELP_FMT=rmargin=4000 LC_ALL=C "$@" --help 2>/dev/null
}

_rowcert_offer() {
    mapfile -t COMPREPLY < <(compgen -W "$1" -- "$2")
}

# Completes what the help calls $2: a choice such as nan|zero, or OP, FILE, DIR and so on.
_rowcert_value() {
    local program=$1 kind=$2 typed=$3
    case $kind in
    *'|'*) _rowcert_offer "${kind//|/ }" "$typed" ;;
    OP) _rowcert_offer "$("$program" list operations 2>/dev/null | grep -o '^[a-z_]*')" "$typed" ;;
    DIR*) compopt -o dirnames 2>/dev/null ;;
    FILE* | OLD | '') compopt -o default 2>/dev/null ;;
    esac
    return 0
}

_rowcert() {
    local program=${1/#\~/$HOME} typed=${COMP_WORDS[COMP_CWORD]} option=${COMP_WORDS[COMP_CWORD - 1]}
    local help kind joined=
    COMPREPLY=()
    if ((COMP_CWORD == 1)); then
        help=$(_rowcert_help "$program" | sed -n 's/^  \([a-z][a-z]*\)  .*/\1/p')
        _rowcert_offer "$help --help --version" "$typed"
        return
    fi
    help=$(_rowcert_help "$program" "${COMP_WORDS[1]}")

    # Bash splits --option=value into three words.
    if [[ $typed == = ]]; then
        typed='' joined=yes
    elif [[ $option == = ]]; then
        option=${COMP_WORDS[COMP_CWORD - 2]} joined=yes
    fi
    # An optional value, shown as [=yes|no], can only follow an equals sign.
    if [[ $option == --* && $help =~ \ "$option"${joined:+\[?}=([^][:space:]]+) ]]; then
        _rowcert_value "$program" "${BASH_REMATCH[1]}" "$typed"
    elif [[ $typed == -* ]]; then
        _rowcert_offer "$(sed -n 's/^  \(-., \|    \)\(--[a-z0-9-]*\).*/\2/p' <<<"$help")" "$typed"
    else
        kind=$(sed -n '1s/.*OPTION...\] *\[\?\([^] ]*\).*/\1/p' <<<"$help")
        _rowcert_value "$program" "$kind" "$typed"
    fi
}

complete -F _rowcert rowcert
