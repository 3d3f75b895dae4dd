#compdef kairan
# Completion of kairan for zsh. Put this in ~/.zshrc, after compinit:
#   eval "$(kairan completion zsh)"

_kairan() {
    if [[ ${words[CURRENT-1]} == --home ]]; then
        _files -/
        return
    fi
    local -a choices
    choices=(${(f)"$(${(Q)~words[1]} __complete "${(@Q)words[2,CURRENT]}" 2>/dev/null)"})
    if [[ $choices == :files ]]; then
        _files
        return
    fi
    choices=("${(@)choices/$'\t'/:}")
    _describe -V kairan choices
}

if [[ ${funcstack[1]} == _kairan ]]; then
    _kairan # loaded from $fpath
else
    compdef _kairan kairan
fi
