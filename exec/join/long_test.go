//go:build !serverless

package join

func init() { stride = 1 }
