subdir('support')
subdir('unit')
