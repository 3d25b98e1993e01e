# Dictionaries, strings and the event loop.
for {set i 0} {$i < 600000} {incr i} {
    dict incr seen [string reverse [format %x [expr {$i * 31 % 50021}]]]
}
after 10 {set rang 1}
vwait rang
puts "[dict size $seen] [lindex [lsort [dict keys $seen]] 1000]"
