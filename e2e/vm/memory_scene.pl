# Holds one of everything that the readers describe, prints its sockets' addresses, and sleeps.
use strict;
use Socket qw(:all);

my @held;
sub opened { open my $file, $_[0], $_[1] or die "$_[1]: $!"; push @held, $file; $file }
sub made { socket my $socket, $_[0], $_[1], 0 or die "socket: $!"; push @held, $socket; $socket }

# Any user can fill RAM with what looks like the kernel's own note.
my $note = "\x0b\0\0\0\0\x08\0\0\0\0\0\0VMCOREINFO\0\0OSRELEASE=9.9\nSYMBOL(_stext)=ffffffff81000000\n";
my $planted = pack("a4096", $note) x 500 . pack("a4096", substr $note, 24) x 500;

chdir "/tmp/scene" or die "chdir: $!";
# Enough for a tree of mappings with three levels, and for several snapshots.
for my $number (1 .. 200) {
    my $file = opened(">", "file $number");
    $file = opened($number % 2 ? "+<" : "<", "file $number");
    syscall(9, 0, 4096, 1, $number % 5 ? 1 : 2, fileno $file, 0) != -1 or die "mmap: $!";
}
unlink "file 7";
pipe my $from, my $to;
socketpair my $near, my $far, AF_UNIX, SOCK_STREAM, 0;

my @sockets = ($near, $far);
for my $address (
    pack_sockaddr_un("\0scene"),
    pack_sockaddr_in(4004, INADDR_LOOPBACK),
    pack_sockaddr_in6(4006, IN6ADDR_LOOPBACK),
) {
    my ($listener, $client) = map made(sockaddr_family($address), SOCK_STREAM), 1, 2;
    bind $listener, $address and listen $listener, 1 and connect $client, $address or die "connect: $!";
    accept my $server, $listener;
    push @sockets, $listener, $client, $server;
}
$| = 1;
print join(",", fileno $_, map { unpack "H*", $_ // "" } scalar getsockname $_, scalar getpeername $_), "\n"
    for @sockets;
print "ready\n";
sleep;
