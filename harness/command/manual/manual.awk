# Turns one --help into roff: the program's own, or that of the subcommand `command`.

function roff(text,    parts, count, i, result) {
    count = split(text, parts, /\\/)
    result = parts[1]
    for (i = 2; i <= count; i++) {
        result = result "\\e" parts[i]
    }
    gsub(/-/, "\\-", result)
    gsub(/'/, "\\(aq", result)
    gsub(/`/, "\\(ga", result)
    return "\\&" result
}

NR == 1 && command != "" { print ".SH ROWCERT " toupper(command) }

/^(Usage|  or): / {
    sub(/^(Usage|  or): +/, "")
    usage = usage "\\fB" roff($0) "\\fR\n.br\n"
    next
}

usage != "" {
    if (command == "") {
        print ".SH NAME\nrowcert \\- " tolower(substr($0, 1, 1)) substr($0, 2) "\n.SH SYNOPSIS"
    }
    printf "%s", usage
    usage = ""
    if (command == "") {
        print ".SH DESCRIPTION"
    }
    fresh = 1
}

/^ *$/ { fresh = 1; next }

# Every command has these, and the program's own help lists them.
command != "" && /^ +(-., )?--(help|usage|version) / { next }

/^ [^ ].*:$/ { print ".SS " roff(substr($0, 2, length($0) - 2)); next }

/^  [a-z]+  / || /^  -., / || /^      --/ {
    sub(/^ +/, "")
    gap = index($0, "  ")
    print ".TP\n\\fB" roff(gap ? substr($0, 1, gap - 1) : $0) "\\fR"
    $0 = gap ? substr($0, gap) : ""
    fresh = in_prose = 0
}

# Within prose, an indented line is an example.
{
    if (fresh) {
        print ".PP"
    }
    is_example = /^  / && (fresh || in_prose)
    in_prose = fresh || in_prose
    sub(/^ +/, "")
    if ($0 != "") {
        print (is_example ? ".RS\n" roff($0) "\n.RE" : roff($0))
    }
    fresh = 0
}
