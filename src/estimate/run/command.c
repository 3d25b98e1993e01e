#include "estimate/run/command.h"

#include "estimate/files/gimple.h"

hr_strings hr_source_command(const hr_source_request *request, const char *here,
                             hr_compilation source)
{
    /* With these two the front end leaves arithmetic as it is written. */
    static const char *const common[] = {
        "-frounding-math", "-fsignaling-nans", "-w", "-c", "-g", "-O0", "-fno-lto", "-pipe"};
    static const char *const fortran[] = {"-std=legacy", "-ffree-line-length-none"};
    hr_strings command = {0};
    HR_PUSH(command, hr_string_copy(source.compiler));
    for (size_t i = 0; source.is_fortran && i < HR_LENGTH(fortran); i++)
        HR_PUSH(command, hr_string_copy(fortran[i]));
    HR_EACH (folder, request->include_folders)
        HR_PUSH(command, **folder == '/' ? hr_string_format("-I%s", *folder)
                                         : hr_string_format("-I%s/%s", here, *folder));
    HR_EACH (option, *source.options)
        HR_PUSH(command, hr_string_copy(*option));
    if (source.is_fortran) /* which looks for modules and included files in the working folder */
        HR_PUSH(command, hr_string_format("-I%s", here));
    HR_EACH (macro, request->macros)
        HR_PUSH(command, hr_string_format("-D%s", *macro));
    HR_EACH (flag, request->flags)
        HR_PUSH(command, hr_string_copy(*flag));
    for (size_t i = 0; i < HR_LENGTH(common); i++)
        HR_PUSH(command, hr_string_copy(common[i]));
    HR_PUSH(command, source.is_fortran
                         ? hr_string_format(HR_GIMPLE_ORIGINAL_OPTION "%zu.original", source.number)
                         : hr_string_copy("-fno-eliminate-unused-debug-types"));
    HR_PUSH(command, hr_string_format(HR_GIMPLE_OPTION "%zu.dump", source.number));
    /* Else GCC passes on the file's bare name, and reads one with @ as a list of options. */
    HR_PUSH(command, hr_string_copy("-dumpbase"));
    HR_PUSH(command, hr_string_format("%zu", source.number));
    HR_PUSH(command, hr_string_format("-o%zu.o", source.number));
    HR_PUSH(command, hr_string_copy(source.path));
    HR_PUSH(command, NULL);
    return command;
}
