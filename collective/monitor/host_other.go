//go:build !linux

package monitor

import (
	"time"

	"github.com/outlierprobe/outlierprobe/internal/source/cores"
)

func allowedCores() cores.Set { return "" }

const processClock, threadClock = 0, 1

func readClock(int32) time.Duration { return 0 }

type coreWait struct{}

func (*coreWait) sinceLast(bool) time.Duration { return 0 }
