# Hashes, regular expressions, an alarm and a child.
my %seen;
$seen{join "", sprintf("%x", $_ * 7919) =~ /[a-f]/g}++ for 1 .. 500_000;
eval { local $SIG{ALRM} = sub { die "rang\n" }; kill ALRM => $$; 1 while 1 };
print scalar(keys %seen), " $@", `echo child`;
