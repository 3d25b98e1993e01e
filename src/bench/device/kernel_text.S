/* CMake makes a copy of this for each OpenCL source. */
    .section .rodata
    .globl hr_@stem@_cl
hr_@stem@_cl:
    .incbin "@kernel@"
    .byte 0

    .section .note.GNU-stack, "", %progbits
