<?php
// Arrays, hashes and regular expressions, which PHP compiles to machine code.
$seen = [];
for ($i = 0; $i < 1000000; $i++) {
    $seen[preg_replace('/[0-9a-c]+/', '', md5("$i"))] = $i;
}
ksort($seen);
echo count($seen), ' ', crc32(serialize($seen)), "\n";
