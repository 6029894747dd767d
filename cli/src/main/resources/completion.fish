function __kubectl_keelson
    set -l word (commandline -ct)
    set -l candidates (kubectl-keelson __complete (commandline -opc)[2..] "$word" 2>/dev/null)
    if test "$candidates[-1]" = :0
        __fish_complete_path "$word"
    else
        string match -v ':*' -- $candidates
    end
end
complete -c kubectl-keelson -f -a '(__kubectl_keelson)'
