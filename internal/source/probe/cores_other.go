//go:build !linux

package probe

import "runtime"

func allowedCores() []int { return count(runtime.NumCPU()) }

func bind(int) (release func()) { return func() {} }
