subdir('support')
subdir('unit')
subdir('end_to_end')
subdir('fuzz')
