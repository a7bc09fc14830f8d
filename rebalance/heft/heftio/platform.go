package heftio

import (
	"io"
	"strconv"

	"github.com/outlierprobe/outlierprobe/rebalance/heft"
)

// Platform is a platform that remembers where in its file each device and link stands.
type Platform struct {
	heft.Platform
	source source
}

var (
	platformMembers = []string{"devices", "switches", "links", "schema", "name"}
	deviceMembers   = []string{"id", "speed", "bandwidth", "latency", "name"}
	linkMembers     = []string{"from", "to", "bandwidth", "latency"}
)

// platformReader fills a platform. Until resolve, the ends of its links are symbols.
type platformReader struct {
	*scanner
	Platform
	ids, switches symbols
}

// ReadPlatform reads a platform's JSON. The name is for messages.
func ReadPlatform(name string, r io.Reader) (Platform, error) {
	in, from, err := open(name, r)
	if err != nil {
		return Platform{}, err
	}
	p := &platformReader{scanner: &scanner{JSON: in.JSON()}, source: from}
	p.only(platformMembers, p.member)
	if len(p.Devices) == 0 {
		p.failf(`the platform has no "devices"`)
	}
	if err := p.finish(); err != nil {
		return Platform{}, err
	}
	return p.Platform, p.resolve()
}

func (p *platformReader) member(name string) {
	switch name {
	case "devices":
		p.array(p.device)
	case "switches":
		p.array(func() { p.Switches = append(p.Switches, p.switches.define(p.scanner, len(p.Switches))) })
	case "links":
		p.Links = []heft.Link{}
		p.array(p.link)
	case "schema":
		p.checkSchema()
	default:
		p.skip()
	}
}

func (p *platformReader) device() {
	d := heft.Device{Speed: 1}
	p.only(deviceMembers, func(name string) {
		switch name {
		case "id", "name":
			if d.Name != "" {
				p.failf(`a device has an "id" or a "name", not both`)
			}
			d.Name = p.ids.define(p.scanner, len(p.Devices))
		case "speed":
			d.Speed = p.number()
		case "bandwidth":
			d.Bandwidth = p.number()
			if d.Bandwidth == 0 {
				p.failf("the bandwidth must be above 0")
			}
		default:
			d.Latency = p.number()
		}
	})
	p.Devices = append(p.Devices, d)
	p.source.note(heft.DevicePart, p.Line())
}

func (p *platformReader) link() {
	l, hasBandwidth := heft.Link{From: undefined, To: undefined}, false
	p.only(linkMembers, func(name string) {
		switch name {
		case "from":
			l.From = p.ids.of(p.id())
		case "to":
			l.To = p.ids.of(p.id())
		case "bandwidth":
			l.Bandwidth, hasBandwidth = p.number(), true
		default:
			l.Latency = p.number()
		}
	})
	if l.From == undefined || l.To == undefined || !hasBandwidth {
		p.failf(`a link needs "from", "to" and "bandwidth"`)
	}
	p.Links = append(p.Links, l)
	p.source.note(heft.LinkPart, p.Line())
}

// resolve takes each end of a link for a device's name, a switch's name or else a device's number.
func (p *platformReader) resolve() error {
	for i, name := range p.Switches {
		symbol := p.ids.of([]byte(name))
		node := &p.ids.entries[symbol]
		if *node != undefined {
			return p.source.blame(heft.DevicePart, int(*node), "the name %.80q is used for a device and for a switch", name)
		}
		*node = int32(len(p.Devices) + i)
	}
	for i := range p.Links {
		for _, end := range [...]*int{&p.Links[i].From, &p.Links[i].To} {
			name := p.ids.names[*end]
			*end = int(p.ids.entries[*end])
			if *end != undefined {
				continue
			}
			device, err := strconv.Atoi(name)
			if err != nil || device < 0 || device >= len(p.Devices) {
				return p.source.blame(heft.LinkPart, i, "unknown device or switch %.80q", name)
			}
			*end = device
		}
	}
	return nil
}
