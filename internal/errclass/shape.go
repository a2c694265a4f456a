package errclass

import (
	"net/http"
	"reflect"
)

// A shape is what one error tells of the response behind it. Clients share no
// interface for that, but they do share a few names.
type shape struct {
	status  int
	header  http.Header
	request *http.Request
}

func shapeOf(err error) (s shape) {
	defer func() { _ = recover() }() // a getter may not expect the nil response of a failed dial
	v := reflect.ValueOf(err)
	if v.Kind() != reflect.Pointer { // for the methods that need a pointer
		p := reflect.New(v.Type())
		p.Elem().Set(v)
		v = p
	}

	// MethodByName must be given constants. Otherwise the linker keeps every
	// method of every type in the user's program.
	for _, method := range []reflect.Value{
		v.MethodByName("HTTPStatusCode"), v.MethodByName("StatusCode"), v.MethodByName("GetStatusCode"), v.MethodByName("HTTPCode"),
	} {
		s.addStatus(call(method))
	}
	s.addStatus(field(call(v.MethodByName("Status")), "Code"))
	s.addStatus(field(v, "StatusCode"))
	s.addStatus(field(v, "HTTPStatusCode"))
	for _, response := range []reflect.Value{call(v.MethodByName("Response")), field(v, "Response")} {
		s.addStatus(field(response, "StatusCode"))
		s.addHeader(field(response, "Header"))
		if s.request == nil {
			s.request = valueAs[*http.Request](field(response, "Request"))
		}
	}
	// A Code by itself may be any protocol's, such as SMTP's 550.
	if field(v, "Header").IsValid() || field(v, "Response").IsValid() {
		s.addStatus(field(v, "Code"))
	}
	s.addHeader(field(v, "Header"))
	s.addHeader(field(v, "ResponseHeader"))
	s.addHeader(field(field(v, "RawResponse"), "Header"))
	return s
}

func (s *shape) addStatus(v reflect.Value) {
	var n int64
	switch v = indirect(v); {
	case v.CanInt():
		n = v.Int()
	case v.CanUint():
		n = int64(v.Uint())
	}
	if s.status == 0 && 100 <= n && n < 600 {
		s.status = int(n)
	}
}

func (s *shape) addHeader(v reflect.Value) {
	if s.header == nil {
		s.header = valueAs[http.Header](v)
	}
}

// These helpers take and return the zero Value for "there is none".

func call(method reflect.Value) reflect.Value {
	if !method.IsValid() || method.Type().NumIn() != 0 || method.Type().NumOut() != 1 {
		return reflect.Value{}
	}
	return method.Call(nil)[0]
}

func field(v reflect.Value, name string) reflect.Value {
	if v = indirect(v); v.Kind() != reflect.Struct {
		return reflect.Value{}
	}
	f, ok := v.Type().FieldByName(name)
	if !ok {
		return reflect.Value{}
	}
	v, _ = v.FieldByIndexErr(f.Index) // it fails at an embedded nil pointer
	return v
}

func indirect(v reflect.Value) reflect.Value {
	for _, kind := range []reflect.Kind{reflect.Interface, reflect.Pointer} {
		if v.Kind() == kind {
			v = v.Elem()
		}
	}
	return v
}

func valueAs[T any](v reflect.Value) (value T) {
	if v.IsValid() && v.CanInterface() {
		value, _ = v.Interface().(T)
	}
	return value
}

// hasThrottlingCode reports whether err's ErrorCode, Code or GetCode method returns one.
func hasThrottlingCode(err error) bool {
	switch e := err.(type) { //nolint:errorlint // this error alone
	case interface{ ErrorCode() string }:
		return throttlingCode.MatchString(e.ErrorCode())
	case interface{ Code() string }:
		return throttlingCode.MatchString(e.Code())
	case interface{ GetCode() string }:
		return throttlingCode.MatchString(e.GetCode())
	}
	return false
}
