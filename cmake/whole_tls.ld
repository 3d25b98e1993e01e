/* Pads a preloaded library's thread-local data to a multiple of 64 bytes. The loader rounds the sum
 * of all such data up to that, and what the rounding leaves over is room for dlopen. So the program
 * has exactly the room that it has natively. */
SECTIONS
{
    .tbss : {
        *(.tbss .tbss.*)
        . = (. + 63) & ~63;
    }
}
INSERT AFTER .tdata;
