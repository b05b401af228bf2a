"""Joins one of the guest's connections, on standard input, to a port of this machine's loopback.

QEMU starts it for each connection. Its own forwarding would carry only one in a guest's life.
"""

import contextlib
import socket
import sys
import threading


def copy(source: socket.socket, target: socket.socket) -> None:
    with contextlib.suppress(OSError):
        while data := source.recv(1 << 16):
            target.sendall(data)
    with contextlib.suppress(OSError):
        target.shutdown(socket.SHUT_WR)


if __name__ == "__main__":
    # Errors stay unsaid, since QEMU would hand them to the guest as the server's answer.
    with contextlib.suppress(OSError):
        guest = socket.socket(fileno=0)
        server = socket.create_connection(("127.0.0.1", int(sys.argv[1])))
        for end in (guest, server):
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        threading.Thread(target=copy, args=(guest, server), daemon=True).start()
        copy(server, guest)
