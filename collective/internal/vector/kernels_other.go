//go:build !amd64 || purego

package vector

func classifyFront(*BucketMap, []uint16, []float64) int { return 0 }
