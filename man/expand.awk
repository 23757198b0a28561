# Usage: BIN=FOLDER VERSION=1.2.3 awk -f expand.awk PAGE.in
# Makes a man page, so that --help is the one source of what it says about options. It knows three more requests:
#
#     .usage COMMAND      the first line of `COMMAND --help`
#     .help COMMAND       the rest of it
#     .commands PROGRAM   a section with both for each command that `PROGRAM --help` lists
#
# In that help, "Words:" is a heading, and "  NAME  text" an entry, which goes on in lines that are indented further.
# Indented lines that follow a heading are commands to type, if the first starts in lower case.

function escaped(text,    out, c, i) {
    for (i = 1; i <= length(text); i++) {
        c = substr(text, i, 1)
        out = out (c == "\\" ? "\\e" : c == "-" ? "\\-" : c == "'" ? "\\(aq" : c == "`" ? "" : c)
    }
    return (out ~ /^\./ ? "\\&" : "") out
}

# A build may run in a shell that srun started, whose job the program must not join.
function read_help(command, lines,    count, shell, line) {
    shell = "FARSPAN_ENGINE=none \"$BIN\"/" command " --help"
    while ((shell | getline line) > 0)
        lines[++count] = line
    if (close(shell) != 0 || lines[1] !~ /^[Uu]sage: /) {
        print "expand.awk: `" command " --help` failed, or printed no usage" | "cat >&2"
        exit 1
    }
    return count
}

function print_usage(command,    lines) {
    read_help(command, lines)
    print "\\fB" escaped(substr(lines[1], length("usage: ") + 1)) "\\fR"
}

# Starts a block of another kind, unless the line goes on with the current one.
function enter(kind, request) {
    if (kind == block && kind != "entry")
        return
    if (block == "example")
        print ".EE"
    if (request != "" && !(request == ".PP" && block == "heading"))
        print request
    block = kind
}

function print_help(command,    lines, count, i, line, text) {
    count = read_help(command, lines)
    for (i = 2; i <= count; i++) {
        text = line = lines[i]
        sub(/^ +/, "", text)
        if (line == "") {
            if (block != "heading")
                enter("none")
        } else if (line ~ /^[A-Z][^.]*:$/ && lines[i - 1] == "") {
            enter("heading")
            print ".SS " escaped(substr(line, 1, length(line) - 1))
        } else if (line ~ /^  [^ ]/ && match(text, /  +/)) {
            enter("entry", ".TP")
            print "\\fB" escaped(substr(text, 1, RSTART - 1)) "\\fR\n" escaped(substr(text, RSTART + RLENGTH))
        } else if (line ~ /^ +[a-z]/ && block == "heading" || line ~ /^ / && block == "example") {
            enter("example", ".EX")
            print escaped(text)
        } else {
            if (line !~ /^   / || block != "entry")
                enter("paragraph", ".PP")
            print escaped(text)
        }
    }
    enter("none")
}

function print_commands(program,    lines, count, i, words) {
    count = read_help(program, lines)
    for (i = 2; i <= count; i++)
        if (lines[i] ~ /^  [a-z_]+  / && split(lines[i], words, " ")) {
            print ".SH " escaped(toupper(program " " words[1]))
            print_usage(program " " words[1])
            print_help(program " " words[1])
        }
}

{ argument = substr($0, length($1) + 2) }
$1 == ".TH" { print $0 " \"\" \"Farspan " ENVIRON["VERSION"] "\"\n.nr HY 0\n.nh\n.ad l"; next }
$1 == ".usage" { print_usage(argument); next }
$1 == ".help" { print_help(argument); next }
$1 == ".commands" { print_commands(argument); next }
{ block = $1 == ".SH" ? "heading" : "none"; print }
