package kernel

import "pgsmj/internal/base/value"

// The functions here lift a strict function of single values to a Factory. The "at" forms also pass it the Site, and
// stop once its arena is full.

func nullary[R value.Element](f func(*Site) R) Factory {
	return func(site *Site) (Kernel, error) {
		return func(_ []*value.Vector, out *value.Vector, rows []int32) error {
			result := value.Values[R](out)
			for _, row := range rows {
				result[row] = f(site)
			}
			return nil
		}, nil
	}
}

func unary[A, R value.Element](f func(A) (R, error)) Factory {
	return func(*Site) (Kernel, error) {
		return func(args []*value.Vector, out *value.Vector, rows []int32) (err error) {
			a, result := value.Values[A](args[0]), value.Values[R](out)
			for _, row := range rows {
				result[row], err = f(a[row])
				if err != nil {
					return err
				}
			}
			return nil
		}, nil
	}
}

func binary[A, B, R value.Element](f func(A, B) (R, error)) Factory {
	return func(*Site) (Kernel, error) {
		return func(args []*value.Vector, out *value.Vector, rows []int32) (err error) {
			a, b, result := value.Values[A](args[0]), value.Values[B](args[1]), value.Values[R](out)
			for _, row := range rows {
				result[row], err = f(a[row], b[row])
				if err != nil {
					return err
				}
			}
			return nil
		}, nil
	}
}

func unaryAt[A, R value.Element](f func(*Site, A) (R, error)) Factory {
	return func(site *Site) (Kernel, error) {
		return unary(func(a A) (none R, _ error) {
			if err := site.Arena.Err(); err != nil {
				return none, err
			}
			return f(site, a)
		})(site)
	}
}

func binaryAt[A, B, R value.Element](f func(*Site, A, B) (R, error)) Factory {
	return func(site *Site) (Kernel, error) {
		return binary(func(a A, b B) (none R, _ error) {
			if err := site.Arena.Err(); err != nil {
				return none, err
			}
			return f(site, a, b)
		})(site)
	}
}

func ternaryAt[A, B, C, R value.Element](f func(*Site, A, B, C) (R, error)) Factory {
	return func(site *Site) (Kernel, error) {
		return func(args []*value.Vector, out *value.Vector, rows []int32) (err error) {
			a, b, c := value.Values[A](args[0]), value.Values[B](args[1]), value.Values[C](args[2])
			result := value.Values[R](out)
			for _, row := range rows {
				if err := site.Arena.Err(); err != nil {
					return err
				}
				result[row], err = f(site, a[row], b[row], c[row])
				if err != nil {
					return err
				}
			}
			return nil
		}, nil
	}
}

// eachRow makes a kernel of a function that sets one row of out. It suits those whose work outweighs a call per row.
func eachRow(compute func(args []*value.Vector, out *value.Vector, row int32) error) Kernel {
	return func(args []*value.Vector, out *value.Vector, rows []int32) error {
		for _, row := range rows {
			if err := compute(args, out, row); err != nil {
				return err
			}
		}
		return nil
	}
}
