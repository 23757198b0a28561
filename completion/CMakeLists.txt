# bash looks for a file named for the command. The wrappers have none, since other packages use their names.
foreach(command farspan farspan-match)
    install(FILES farspan.bash RENAME ${command} DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
endforeach()
install(FILES farspan.zsh RENAME _farspan DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
