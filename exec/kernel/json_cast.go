package kernel

import (
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/json"
	"pgsmj/internal/base/value/numeric"
)

func init() {
	register(unary(boolFromJSONB), "bool(jsonb)")
	register(unaryAt(numericFromJSONB), "numeric(jsonb)")
	register(numberFromJSONB, "int2(jsonb)", "int4(jsonb)", "int8(jsonb)", "float4(jsonb)", "float8(jsonb)")
}

func jsonbCastError(doc []byte, to *value.Type) error {
	kind := json.KindOf(doc).String()
	if json.KindOf(doc) == json.Number {
		kind = "numeric"
	}
	return pgerr.New(pgerr.InvalidParameterValue, "cannot cast jsonb %s to type %s", kind, to)
}

func boolFromJSONB(doc []byte) (int64, error) {
	if json.KindOf(doc) != json.Boolean {
		return 0, jsonbCastError(doc, value.Bool)
	}
	return value.Truth(string(doc) == "true"), nil
}

func numericFromJSONB(site *Site, doc []byte) (numeric.Numeric, error) {
	if json.KindOf(doc) != json.Number {
		return numeric.Numeric{}, jsonbCastError(doc, site.Result)
	}
	return json.NumberOf(doc), nil
}

// numberFromJSONB goes by way of numeric, whose casts know the rounding and the ranges.
func numberFromJSONB(site *Site) (Kernel, error) {
	numbers := []*value.Vector{value.NewVector(value.Numeric, 0)}
	fromNumeric := *site
	fromNumeric.Args = []*value.Type{value.Numeric}
	cast, err := Lookup(site.Result.Name + "(numeric)")(&fromNumeric)
	return func(args []*value.Vector, out *value.Vector, rows []int32) (err error) {
		numbers[0].Resize(args[0].Len())
		for i, row := range rows {
			numbers[0].Numerics[row], err = numericFromJSONB(site, args[0].Bytes[row])
			if err == nil {
				err = cast(numbers, out, rows[i:i+1])
			}
			if err != nil {
				return err
			}
		}
		return nil
	}, err
}
