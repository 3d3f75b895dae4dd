# Completion of kairan for bash. Put this in ~/.bashrc:
#   eval "$(kairan completion bash)"

_kairan() {
    local choice
    COMPREPLY=()
    if [[ $3 == --home ]]; then
        compopt -o dirnames 2>/dev/null
        return
    fi
    while IFS=$'\t' read -r choice _; do
        COMPREPLY+=("$choice")
    done < <("${1/#\~/$HOME}" __complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
    if [[ ${COMPREPLY[*]} == :files ]]; then
        COMPREPLY=()
        compopt -o default 2>/dev/null
    fi
}

complete -F _kairan kairan
