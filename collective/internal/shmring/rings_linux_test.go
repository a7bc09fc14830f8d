package shmring_test

import (
	"bytes"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/outlierprobe/outlierprobe/collective"
	"github.com/outlierprobe/outlierprobe/collective/internal/shmring"
	"github.com/outlierprobe/outlierprobe/collective/local"
)

// onRings runs f on so many ranks that share memory.
func onRings(t *testing.T, ranks int, f func(c collective.Comm, rings *shmring.Rings) error) {
	t.Helper()
	require.NoError(t, local.Run(ranks, func(c collective.Comm) error {
		rings, err := shmring.Attach(c, true)
		if !assert.NotNil(t, rings) {
			return err
		}
		defer rings.Close()
		return f(c, rings)
	}))
}

var data = func() []byte {
	random := make([]byte, 8<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(random)
	return random
}()

func TestGathersBackToBackWithoutABarrier(t *testing.T) {
	onRings(t, 4, func(c collective.Comm, rings *shmring.Rings) error {
		random := rand.New(rand.NewPCG(1, 2))
		for round := range 60 {
			counts, total, own := make([]int, c.Size()), 0, []byte(nil)
			for rank := range counts {
				counts[rank] = []int{0, 1, 32 << 10, random.IntN(100_000), random.IntN(1 << 20)}[random.IntN(5)]
				if rank == c.Rank() {
					own = data[round+total:][:counts[rank]]
				}
				total += counts[rank]
			}
			recv := make([]byte, total)
			assert.True(t, rings.Allgatherv(own, recv, counts, runtime.Gosched))
			assert.True(t, bytes.Equal(data[round:][:total], recv), "counts %v", counts)
			// Chunks for one peer and for everyone share the rings.
			next, previous := collective.Message{Peer: (c.Rank() + 1) % 4, Data: data[round:][:70_000]}, collective.Message{Peer: (c.Rank() + 3) % 4, Data: make([]byte, 70_000)}
			assert.True(t, rings.Exchange([]collective.Message{next}, []collective.Message{previous}, runtime.Gosched))
			assert.True(t, bytes.Equal(next.Data, previous.Data))
		}
		return nil
	})
}

func TestOneUnwillingRankDecidesForAll(t *testing.T) {
	for unwilling := range 3 {
		require.NoError(t, local.Run(3, func(c collective.Comm) error {
			rings, err := shmring.Attach(c, c.Rank() != unwilling)
			assert.Nil(t, rings)
			return err
		}))
	}
}

func TestExchangesBackToBackWithoutABarrier(t *testing.T) {
	onRings(t, 4, func(c collective.Comm, rings *shmring.Rings) error {
		random := rand.New(rand.NewPCG(1, 2))
		for range 40 {
			var sends, recvs, want []collective.Message
			for range 12 {
				from, n := random.IntN(4), []int{0, 1, 32 << 10, random.IntN(100_000), random.IntN(1 << 20)}[random.IntN(5)]
				to, block := (from+1+random.IntN(3))%4, data[random.IntN(1<<20):][:n]
				switch c.Rank() {
				case from:
					sends = append(sends, collective.Message{Peer: to, Data: block})
				case to:
					recvs = append(recvs, collective.Message{Peer: from, Data: make([]byte, n)})
					want = append(want, collective.Message{Peer: from, Data: block})
				}
			}
			assert.True(t, rings.Exchange(sends, recvs, runtime.Gosched))
			assert.True(t, slices.EqualFunc(want, recvs, func(a, b collective.Message) bool { return bytes.Equal(a.Data, b.Data) }))
		}
		if err := collective.Agree(c, nil); err != nil || c.Rank() == 3 {
			rings.Interrupt()
			return err
		}
		assert.False(t, rings.Exchange(nil, []collective.Message{{Peer: 3, Data: make([]byte, 1)}}, runtime.Gosched))
		return nil
	})
}

func TestAllRanksMeetOrNone(t *testing.T) {
	onRings(t, 2, func(c collective.Comm, rings *shmring.Rings) error {
		const rounds = 3000
		answers := make([]byte, rounds)
		for round := range rounds {
			// Now and then rank 1 is late, or differs in its purpose or its length.
			purpose, send := uint64(round), []byte{byte(round + c.Rank())}
			switch round % 100 * c.Rank() {
			case 1:
				time.Sleep(time.Millisecond)
			case 2:
				purpose++
			case 3:
				send = make([]byte, 17)
			}
			recv := make([]byte, 2*len(send))
			if rings.Meet(purpose, send, recv) {
				answers[round] = 1
				assert.NotContains(t, []int{2, 3}, round%100)
				assert.Equal(t, []byte{byte(round), byte(round + 1)}, recv)
			} else if err := collective.Agree(c, nil); err != nil {
				return err
			}
		}
		return collective.Same(c, string(answers))
	})
}
