package value

import "pgsmj/internal/base/value/numeric"

type numericCodec struct{}

func (numericCodec) ParseText(v *Vector, row int, text []byte, _ *Settings) (err error) {
	v.Numerics[row], err = numeric.Parse(text)
	return err
}

func (numericCodec) ParseBinary(v *Vector, row int, data []byte) (err error) {
	v.Numerics[row], err = numeric.ParseBinary(data)
	return err
}

func (numericCodec) AppendText(dst []byte, v *Vector, row int, _ *Settings) []byte {
	return v.Numerics[row].AppendText(dst)
}

func (numericCodec) AppendBinary(dst []byte, v *Vector, row int) []byte {
	return v.Numerics[row].AppendBinary(dst)
}
