# Completion of kairan for fish. Put this in ~/.config/fish/config.fish:
#   kairan completion fish | source

function __kairan_choices
    set -l words (commandline -opc)
    set -l typed (commandline -ct)
    if test "$words[-1]" = --home
        __fish_complete_directories "$typed"
        return
    end
    set -l choices ($words[1] __complete $words[2..] "$typed" 2>/dev/null)
    if test "$choices" = :files
        __fish_complete_path "$typed"
    else
        string join \n -- $choices
    end
end

complete --command kairan --no-files --keep-order --arguments '(__kairan_choices)'
