package monitor

import "github.com/outlierprobe/outlierprobe/collective"

// Comm returns the monitor's Comm, wrapped so that it records what it sends and how long it waits. If no rank
// records times of its own, all the time that the goroutine which calls Step spends outside it counts as compute.
func (m *Monitor) Comm() collective.Comm { return m.unnamed.Comm() }

// Comm is [Monitor.Comm] with the messages recorded in this phase.
func (p *Phase) Comm() collective.Comm {
	p.monitor.wrapped.Store(true)
	return &recordingComm{p.monitor.comm, p.monitor, p}
}

type recordingComm struct {
	collective.Comm
	monitor *Monitor
	phase   *Phase
}

func (c *recordingComm) Allgather(send, recv []byte) error {
	defer c.monitor.leave(c.monitor.enter())
	c.phase.Message(len(send))
	return c.Comm.Allgather(send, recv)
}

func (c *recordingComm) Allgatherv(send, recv []byte, counts []int) error {
	defer c.monitor.leave(c.monitor.enter())
	c.phase.Message(len(send))
	return c.Comm.Allgatherv(send, recv, counts)
}

func (c *recordingComm) Bcast(buf []byte, root int) error {
	defer c.monitor.leave(c.monitor.enter())
	if root == c.Rank() {
		c.phase.Message(len(buf))
	}
	return c.Comm.Bcast(buf, root)
}

func (c *recordingComm) recordSends(sends []collective.Message) {
	for _, m := range sends {
		if len(m.Data) > 0 && m.Peer != c.Rank() {
			c.phase.Message(len(m.Data))
		}
	}
}

func (c *recordingComm) Exchange(sends, recvs []collective.Message) error {
	defer c.monitor.leave(c.monitor.enter())
	c.recordSends(sends)
	return c.Comm.Exchange(sends, recvs)
}

func (c *recordingComm) StartExchange(sends, recvs []collective.Message) (wait func() error, err error) {
	defer c.monitor.leave(c.monitor.enter())
	c.recordSends(sends)
	pending, err := collective.StartExchange(c.Comm, sends, recvs)
	return func() error {
		defer c.monitor.leave(c.monitor.enter())
		return pending.Wait()
	}, err
}

func (c *recordingComm) Shortcut(sends, recvs []collective.Message) error {
	shortcutter, ok := c.Comm.(collective.Shortcutter)
	if !ok {
		return c.Exchange(sends, recvs)
	}
	defer c.monitor.leave(c.monitor.enter())
	c.recordSends(sends)
	return shortcutter.Shortcut(sends, recvs)
}

func (c *recordingComm) Split(color, key int) (collective.Comm, error) {
	defer c.monitor.leave(c.monitor.enter())
	part, err := c.Comm.Split(color, key)
	if part == nil {
		return nil, err
	}
	return &recordingComm{part, c.monitor, c.phase}, err
}

func (c *recordingComm) Close() error {
	defer c.monitor.leave(c.monitor.enter())
	return c.Comm.Close()
}

func (c *recordingComm) Pipelines() (bool, error) {
	defer c.monitor.leave(c.monitor.enter())
	if p, ok := c.Comm.(collective.Pipeliner); ok {
		return p.Pipelines()
	}
	return false, nil
}
