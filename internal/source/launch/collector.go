package launch

import (
	"bytes"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"io"
	"net"
	"strings"
	"sync"
	"time"

	"github.com/outlierprobe/outlierprobe/internal/source/recorder/counters"
)

const (
	// MPICH's MPI_MAX_PORT_NAME, less the final zero: the contact may go through MPI's name service.
	maxContact = 255

	passwordTimeout = 10 * time.Second
	snapshotTimeout = time.Minute

	// All ranks send at once when a job ends. The others wait their turn, or their snapshots would fill the memory
	// and the kernel's buffers, which then drops packets.
	maxReceiving = 32
)

// collector takes counters from the ranks that cannot write them into the run's folder.
// For each snapshot a rank connects, hears the greeting, sends the password, waits for a byte that gives
// it its turn, sends the contents of its file, closes its side, and waits for another byte. The other end is ../recorder/c/deliver.c.
type collector struct {
	listeners          []net.Listener // the first is on the loopback
	port               *port
	greeting, password string
	store              func(snapshot []byte) error
	buffers            chan *bytes.Buffer // to have one is to have a turn
	accepting          sync.WaitGroup
}

// listen serves this host alone.
func listen(store func(snapshot []byte) error) (*collector, error) {
	port, err := reservePort()
	if err != nil {
		return nil, err
	}
	c := &collector{port: port, greeting: rand.Text()[:12], password: rand.Text(), store: store, buffers: make(chan *bytes.Buffer, maxReceiving)}
	for range maxReceiving {
		c.buffers <- new(bytes.Buffer)
	}
	if err := c.serve("127.0.0.1"); err != nil {
		return nil, errors.Join(err, port.release())
	}
	return c, nil
}

// openToOtherHosts serves the same port at the addresses in the contact.
func (c *collector) openToOtherHosts() {
	for _, address := range hostAddresses() {
		_ = c.serve(address) // the port is reserved, so it is the address that is unusable, and ranks try them all
	}
}

func (c *collector) serve(address string) error {
	listener, err := net.Listen("tcp", net.JoinHostPort(address, c.port.number))
	if err != nil {
		return err
	}
	c.listeners = append(c.listeners, listener)
	c.accepting.Go(func() { c.accept(listener) })
	return nil
}

// contact returns "GREETING,PASSWORD,PORT,ADDRESS,ADDRESS...".
func (c *collector) contact() string {
	contact := strings.Join([]string{c.greeting, c.password, c.port.number}, ",")
	for _, address := range hostAddresses() {
		if len(contact)+1+len(address) <= maxContact {
			contact += "," + address
		}
	}
	return contact
}

// hostAddresses returns the addresses at which other hosts may reach this one, IPv4 first.
func hostAddresses() []string {
	var v4, v6 []string
	addresses, _ := net.InterfaceAddrs() // without them, local ranks still get through
	for _, address := range addresses {
		switch network, ok := address.(*net.IPNet); {
		case !ok || !network.IP.IsGlobalUnicast():
		case network.IP.To4() != nil:
			v4 = append(v4, network.IP.String())
		default:
			v6 = append(v6, network.IP.String())
		}
	}
	if len(v4)+len(v6) == 0 {
		return []string{"127.0.0.1"}
	}
	return append(v4, v6...)
}

func (c *collector) accept(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			time.Sleep(10 * time.Millisecond) // out of descriptors, until some connections end
			continue
		}
		go func() {
			// A rank whose snapshot is lost sends another, or is named as missing.
			_ = errors.Join(c.receive(conn), conn.Close())
		}()
	}
}

func (c *collector) receive(conn net.Conn) error {
	if err := conn.SetDeadline(time.Now().Add(passwordTimeout)); err != nil {
		return err
	}
	if _, err := io.WriteString(conn, c.greeting); err != nil {
		return err
	}
	password := make([]byte, len(c.password))
	if _, err := io.ReadFull(conn, password); err != nil {
		return err
	}
	if subtle.ConstantTimeCompare(password, []byte(c.password)) != 1 {
		return errors.New("wrong password")
	}
	snapshot := <-c.buffers
	defer func() { c.buffers <- snapshot }()
	if err := conn.SetDeadline(time.Now().Add(snapshotTimeout)); err != nil {
		return err
	}
	if _, err := conn.Write([]byte{1}); err != nil {
		return err
	}
	snapshot.Reset()
	if _, err := snapshot.ReadFrom(io.LimitReader(conn, counters.MaxFileSize)); err != nil {
		return err
	}
	if err := c.store(snapshot.Bytes()); err != nil {
		return err
	}
	_, err := conn.Write([]byte{1})
	return err
}

func (c *collector) close() (err error) {
	defer c.accepting.Wait()
	for _, listener := range c.listeners {
		err = errors.Join(err, listener.Close())
	}
	return errors.Join(err, c.port.release())
}
