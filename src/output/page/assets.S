/* The page's style and script, as strings. */
    .section .rodata
    .globl hr_page_style, hr_page_script
hr_page_style:
    .incbin "page.css"
    .byte 0
hr_page_script:
    .incbin "page.js"
    .incbin "table.js"
    .incbin "flame.js"
    .incbin "timeline.js"
    .byte 0

    .section .note.GNU-stack, "", %progbits
