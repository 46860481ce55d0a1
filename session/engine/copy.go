package engine

import (
	"encoding/binary"

	"pgsmj/bind"
	"pgsmj/copyformat"
	"pgsmj/value"
)

// Transfer returns the options of a prepared COPY, with the encoding settled.
func (p *Prepared) Transfer(options *Options) *bind.Transfer {
	transfer := *p.bound.Copy
	if !transfer.NamesEncoding {
		transfer.Encoding = options.Encoding
	}
	return &transfer
}

// copyEncoder returns an encoder of CopyData messages: 'd', a length, and one row.
func (r *Rows) copyEncoder() encoder {
	writer := copyformat.NewWriter(&r.prepared.Transfer(r.options).Options, r.env.Settings)
	return func(dst []byte, b *value.Batch, row int) ([]byte, error) {
		message, err := writer.AppendRow(append(dst, 'd', 0, 0, 0, 0), b, row)
		if err != nil {
			return nil, err
		}
		binary.BigEndian.PutUint32(message[len(dst)+1:], uint32(len(message)-len(dst)-1))
		return message, nil
	}
}
