// Package playback plays simulated MPI jobs through the real recorder, on a clock of its own.
// So a job of any size and length takes little time, and what it lost to waiting is known exactly.
package playback

import (
	"bytes"
	"embed"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/outlierprobe/outlierprobe/internal/source/recorder"
	"github.com/outlierprobe/outlierprobe/internal/source/recorder/counters"
)

//go:embed c
var sources embed.FS

// Player is the compiled recorder with its player.
type Player struct{ program string }

// Build compiles a player in dir.
func Build(compiler, dir string, flags ...string) (*Player, error) {
	library, err := recorder.Build(compiler, filepath.Join(dir, "recorder"), append(flags, "-DDRIVEN_CLOCK")...)
	if err != nil {
		return nil, err
	}
	if err := os.CopyFS(dir, sources); err != nil {
		return nil, err
	}
	p, mpi := &Player{filepath.Join(dir, "player")}, filepath.Join(dir, "libplayed.so")
	for _, args := range [][]string{
		{"-shared", "-fPIC", "-o", mpi, filepath.Join(dir, "c/library.c")},
		{"-o", p.program, filepath.Join(dir, "c/player.c"), "-Wl,--no-as-needed", library, mpi},
	} {
		if out, err := exec.Command(compiler, slices.Concat(flags, []string{"-std=gnu11"}, args)...).CombinedOutput(); err != nil {
			return nil, fmt.Errorf("%s: %w\n%s", compiler, err, out)
		}
	}
	return p, nil
}

// Call is what a rank does at an event. The numbers are those of c/player.c.
type Call int32

// The calls.
const (
	Allreduce Call = iota
	Halo           // nonblocking messages with both peers, and a wait for all
	Send
	Recv
	Poll // MPI_Iprobe until the event ends
	Finalize
	Kill
	LackCore // no call: the rank waits for a core
)

// InVain is the second peer of a Poll that ends without having found anything.
const InVain = -1

// Event is a call of one rank. Its times count from the start of the job.
type Event struct {
	Enters, Leaves time.Duration
	Call           Call
	Peers          [2]int32
	PollNanos      int32 // between two polls
}

// Rank is the calls of one rank, and where it runs.
type Rank struct {
	Events        []Event
	Machine       uint64
	ClockAhead    time.Duration
	StolenPercent uint64 // of its time, by a hypervisor
}

// Play records the ranks in the empty folder dir, from which counters.Read reads them.
func (p *Player) Play(dir string, ranks []Rank) error {
	const (
		job   = "0123456789abcdef"
		start = uint64(time.Hour)
		epoch = 1_800_000_000 * time.Second
	)
	if err := counters.Mark(dir, job); err != nil {
		return err
	}
	var script []byte
	for rank, r := range ranks {
		script, _ = binary.Append(script, binary.LittleEndian, []uint64{uint64(rank), uint64(len(ranks)), start, uint64(epoch + r.ClockAhead), r.StolenPercent, uint64(len(r.Events))})
		for _, e := range r.Events {
			script = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(script, start+uint64(e.Enters)), start+uint64(e.Leaves))
			script, _ = binary.Append(script, binary.LittleEndian, []int32{int32(e.Call), e.Peers[0], e.Peers[1], e.PollNanos})
		}
	}
	cmd := exec.Command(p.program)
	cmd.Stdin, cmd.Env = bytes.NewReader(script), []string{"OUTLIERPROBE_COUNTERS=" + filepath.Join(dir, job), "OUTLIERPROBE_SAMPLING=off", "OUTLIERPROBE_POLLS=" + os.Getenv("OUTLIERPROBE_POLLS")}
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("the player: %w\n%s", err, out)
	}
	for _, name := range counters.Names(dir, job) {
		var rank int
		if _, err := fmt.Sscanf(name, job+"-%d", &rank); err != nil {
			return err
		}
		if err := place(filepath.Join(dir, name), ranks[rank].Machine); err != nil {
			return err
		}
	}
	return nil
}

// place moves a rank's counters to a machine with a core for each rank, by the header's fields in c/format.h.
func place(path string, machine uint64) error {
	const machineAt, cpusAt, cpusBytes = 48, 656, 512
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, machineErr := file.WriteAt(binary.LittleEndian.AppendUint64(nil, machine), machineAt)
	_, cpusErr := file.WriteAt(make([]byte, cpusBytes), cpusAt)
	return errors.Join(machineErr, cpusErr, file.Close())
}
