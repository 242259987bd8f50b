function __jdbg_words
    set -l typed (commandline -opc)
    set -l last (commandline -ct)
    jdbg complete -- $typed[2..] "$last" 2>/dev/null
end
complete -c jdbg -f -n 'count (__jdbg_words) >/dev/null' -a '(__jdbg_words)'
