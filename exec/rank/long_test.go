//go:build !serverless

package rank

func init() { stride = 1 }
