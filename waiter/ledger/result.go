package ledger

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/settle/settle/internal/waiterr"
)

// A result is the value of a success. It never changes.
type result struct {
	value     any             // a *T, if the success was this process's
	json      json.RawMessage // for a ledger that outlives the process
	encodeErr error           // why there is no json, if there should be
}

func newResult[T any](l *Ledger, value T) *result {
	if l.scope == oneProcess {
		return &result{value: &value}
	}
	return encodedResult(value)
}

func encodedResult[T any](value T) *result {
	data, err := encode(value)
	return &result{value: &value, json: data, encodeErr: err}
}

func valueOf[T any](key string, res *result) (T, error) {
	if value, ok := res.value.(*T); ok {
		return *value, nil
	}
	var value T
	var err error
	if res.value != nil {
		err = fmt.Errorf("it is of type %v", reflect.TypeOf(res.value).Elem())
	} else {
		value, err = decode[T](res.json)
	}
	if err != nil {
		return fail[T](waiterr.Invalid("%s has already succeeded, but its result does not fit the type %v (%v); use the type that it was made with, or another key",
			quoted(key), reflect.TypeFor[T](), err))
	}
	return value, nil
}

// encode returns value as JSON, unless a later run would get back something else.
func encode[T any](value T) ([]byte, error) {
	data, err := json.Marshal(&value)
	if err != nil {
		return nil, err
	}
	back, err := decode[T](data)
	if err != nil {
		return nil, err
	}
	if err := compare(reflect.ValueOf(&value), reflect.ValueOf(&back), 0); err != nil {
		return nil, err
	}
	return data, nil
}

// decode lets T gain and lose fields between runs. But a T that takes nothing from
// data is another type, and its zero value must not pass for the result.
func decode[T any](data []byte) (T, error) {
	var value, scratch T
	if err := json.Unmarshal(data, &value); err != nil {
		return value, err
	}
	if v := indirect(value); v.Kind() != reflect.Struct || !v.IsZero() {
		return value, nil
	}
	strict := json.NewDecoder(bytes.NewReader(data))
	strict.DisallowUnknownFields()
	return value, strict.Decode(&scratch)
}

func indirect(value any) reflect.Value {
	v := reflect.ValueOf(value)
	for v.Kind() == reflect.Pointer {
		v = v.Elem()
	}
	return v
}
