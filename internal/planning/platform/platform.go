// Package platform works out the devices and speeds to plan for, from a file, a probe,
// flags and defaults, and says what it assumed.
package platform

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/outlierprobe/outlierprobe/profile"
	"github.com/outlierprobe/outlierprobe/rebalance/heft"
	"github.com/outlierprobe/outlierprobe/rebalance/heft/heftio"
)

const (
	defaultDevices = 4
	// byteBandwidth is the default where data is known to be in bytes: that of 10 Gbit/s Ethernet.
	byteBandwidth = 1.25e9
)

// Setup is what the user has said about the platform. It may have no devices yet.
type Setup struct {
	heftio.Platform
	Bandwidth, Latency *float64 // replace each device's own
	probed             bool
}

// fromProbe makes a device of each rank, with times in seconds and data in bytes.
func fromProbe(name string, p *profile.Profile) (Setup, error) {
	speeds, err := SpeedsOf(name, p)
	if err != nil {
		return Setup{}, err
	}
	s := Setup{Platform: heftio.Platform{Platform: heft.Speeds(speeds...)}, probed: true}
	latencies, costs := measured(p, profile.Latency), measured(p, profile.LinkCost)
	for rank := range s.Devices {
		d := &s.Devices[rank]
		d.Name = p.Record(rank).Host
		if latencies != nil {
			d.Latency = latencies[rank]
		}
		if costs != nil {
			d.Bandwidth = 1e9 / costs[rank]
		}
	}
	return s, nil
}

// measured returns a metric in which a rank without a value has the worst of the others, or nil.
func measured(p *profile.Profile, metric profile.Measure) []float64 {
	values := slices.Clone(p.Values(metric))
	known := slices.DeleteFunc(slices.Clone(values), math.IsNaN)
	if len(known) == 0 {
		return nil
	}
	worst := slices.Max(known)
	for rank, value := range values {
		if math.IsNaN(value) {
			values[rank] = worst
		}
	}
	return values
}

// Complete is a platform with the defaults for one workflow filled in.
type Complete struct {
	heftio.Platform
	Seconds bool // times are known to be in seconds
	Notes   []string

	defaultedFor *heftio.Workflow // if the number of devices is the default
}

// For fills in the defaults for a workflow.
func (s Setup) For(w *heftio.Workflow) Complete {
	complete := Complete{Platform: s.Platform, Seconds: s.probed || w.Format == heftio.WfCommons}
	complete.Devices = slices.Clone(s.Devices)
	note := func(format string, args ...any) {
		complete.Notes = append(complete.Notes, fmt.Sprintf(format, args...))
	}

	withCosts := slices.IndexFunc(w.Tasks, func(t heft.Task) bool { return t.Cost != nil })
	switch {
	case len(s.Devices) > 0:
		if withCosts >= 0 && slices.ContainsFunc(s.Devices, func(d heft.Device) bool { return d.Speed != 1 }) {
			note(`Speeds apply only to tasks with "work": a task's "cost" is already its time on each device.`)
		}
	case withCosts >= 0:
		complete.Devices = equalDevices(max(1, len(w.Tasks[withCosts].Cost)))
	default:
		complete.Devices, complete.defaultedFor = equalDevices(devicesFor(w)), w
		note("Assumed: %d devices of speed 1. Set them with --speeds or --platform.", len(complete.Devices))
	}
	if w.Format == heftio.WfCommons && len(w.Edges) > 0 && !slices.ContainsFunc(w.Edges, func(e heft.Edge) bool { return e.Data > 0 }) {
		note("The workflow gives no sizes of files that pass between tasks, so its edges carry no data.")
	}
	if s.Links != nil {
		return complete
	}

	assumed := false
	for i := range complete.Devices {
		d := &complete.Devices[i]
		if s.Latency != nil {
			d.Latency = *s.Latency
		}
		if s.Bandwidth != nil {
			d.Bandwidth = *s.Bandwidth
		} else if d.Bandwidth == 0 && complete.Seconds {
			d.Bandwidth, assumed = byteBandwidth, true
		}
	}
	if assumed {
		note("Assumed: %v GB/s (%v Gbit/s) between devices. Set it with --bandwidth.", byteBandwidth/1e9, 8*byteBandwidth/1e9)
	}
	if s.probed {
		note("With a probe as the platform, work is in seconds on the median rank and data is in bytes.")
	}
	return complete
}

func equalDevices(n int) []heft.Device { return slices.Repeat([]heft.Device{{Speed: 1}}, n) }

// devicesFor returns the default number of devices, or all that a task graph text names.
func devicesFor(w *heftio.Workflow) int {
	devices := defaultDevices
	for _, t := range w.Tasks {
		if t.Pin != nil && w.Format == heftio.GraphText {
			devices = max(devices, *t.Pin+1)
		}
	}
	return devices
}

// Explain adds advice to the error of a pin that lies beyond the default devices.
func (s Complete) Explain(err error) error {
	if entry, ok := errors.AsType[*heft.EntryError](err); ok && entry.Part == heft.TaskPart && s.defaultedFor != nil {
		if pin := s.defaultedFor.Tasks[entry.Index].Pin; pin != nil && *pin >= len(s.Devices) {
			return fmt.Errorf("%w; set the devices with --speeds or --platform", err)
		}
	}
	return err
}
