package launch

import (
	"errors"
	"strconv"
	"syscall"
)

// port is a TCP port that is free at every address of this host, and is kept so by a socket that never listens.
// One chosen on the loopback alone may be in use at the address that other hosts need.
type port struct {
	number string
	socket int
}

func reservePort() (*port, error) {
	if p, err := reservePortAt(syscall.AF_INET6, &syscall.SockaddrInet6{}); err == nil {
		return p, nil
	}
	return reservePortAt(syscall.AF_INET, &syscall.SockaddrInet4{})
}

func reservePortAt(family int, everywhere syscall.Sockaddr) (*port, error) {
	socket, err := syscall.Socket(family, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, err
	}
	syscall.CloseOnExec(socket)
	p := &port{socket: socket}
	if family == syscall.AF_INET6 {
		err = syscall.SetsockoptInt(socket, syscall.IPPROTO_IPV6, syscall.IPV6_V6ONLY, 0)
	}
	// Listeners may share the port if they ask for it by number. The kernel gives it to nobody who asks for any.
	err = errors.Join(err, syscall.SetsockoptInt(socket, syscall.SOL_SOCKET, syscall.SO_REUSEADDR, 1), syscall.Bind(socket, everywhere))
	bound, unnamed := syscall.Getsockname(socket)
	if err = errors.Join(err, unnamed); err != nil {
		return nil, errors.Join(err, p.release())
	}
	switch bound := bound.(type) {
	case *syscall.SockaddrInet4:
		p.number = strconv.Itoa(bound.Port)
	case *syscall.SockaddrInet6:
		p.number = strconv.Itoa(bound.Port)
	}
	return p, nil
}

func (p *port) release() error { return syscall.Close(p.socket) }
