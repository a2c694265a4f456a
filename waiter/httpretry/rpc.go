package httpretry

import (
	"bytes"
	"net/http"
	"net/url"
	"regexp"
	"strings"
)

var (
	rpcPath   = regexp.MustCompile(`/(?:[A-Za-z_]\w*\.)+[A-Za-z_]\w*/([A-Z]\w*)$`)
	readVerb  = regexp.MustCompile(`^(?:Describe|Get|List)(?:$|[^a-z])`)
	getOr     = regexp.MustCompile(`^GetOr(?:$|[^a-z])`)
	oauthPath = regexp.MustCompile(`(?i)/oauth2?/(?:v[\d.]+/)?(?:access_)?token/?$`)
	loginPath = regexp.MustCompile(`(?i)/(?:(?:access_?)?token|o?auth2?|authenticate|login)(?:\.\w+)?/?$`)
)

// RPCName returns the name of the procedure that req calls, such as "CreateKey", or
// "" if it shows none. Where every call is a POST, only that tells a delete from a create.
//
// The name comes from the header X-Amz-Target, X-TC-Action or X-Acs-Action, the
// parameter Action of the query or a form, or a POST to a path that ends in
// /pkg.Service/Method. If RPCName has to read a form, it puts that back in req.Body.
func RPCName(req *http.Request) string {
	for _, header := range []string{"X-Amz-Target", "X-TC-Action", "X-Acs-Action"} {
		for name, values := range req.Header { // some clients do not canonicalize names
			if strings.EqualFold(name, header) && len(values) > 0 && values[0] != "" {
				return values[0][strings.LastIndex(values[0], ".")+1:]
			}
		}
	}
	if req.URL == nil {
		return ""
	}
	if name := param(req, "Action"); name != "" {
		return name
	}
	if match := rpcPath.FindStringSubmatch(req.URL.Path); match != nil && req.Method == http.MethodPost {
		return match[1]
	}
	return ""
}

// IsReadOnly reports whether req changes nothing: it has a safe method, asks for an
// OAuth token, or is a POST whose [RPCName] begins with the word Describe, Get or
// List. GetOrCreate and the like are changes, and so is a GET that names any other
// procedure, as Action=CreateInstance does.
func IsReadOnly(req *http.Request) bool {
	if isSafe(req.Method) {
		return !isChangeByGet(req)
	}
	return req.Method == http.MethodPost && req.URL != nil && (namesRead(RPCName(req)) || asksForToken(req))
}

func namesRead(name string) bool { return readVerb.MatchString(name) && !getOr.MatchString(name) }

// isChangeByGet reports whether req has a safe method only because its API takes
// any for every procedure.
func isChangeByGet(req *http.Request) bool {
	if !isSafe(req.Method) {
		return false
	}
	name := RPCName(req)
	return name != "" && !namesRead(name)
}

// asksForToken also looks at the path, since a request to create an OAuth client
// may have a grant type too.
func asksForToken(req *http.Request) bool {
	return oauthPath.MatchString(req.URL.Path) || loginPath.MatchString(req.URL.Path) &&
		(param(req, "grant_type") != "" || bytes.Contains(headOf(req), []byte(`"grant_type"`)))
}

// param returns a parameter of req's query or form.
func param(req *http.Request, name string) string {
	if value := req.URL.Query().Get(name); value != "" || !isForm(req) {
		return value
	}
	form, _ := url.ParseQuery(string(headOf(req))) // it returns the pairs that are whole
	return form.Get(name)
}

func isForm(req *http.Request) bool {
	return strings.HasPrefix(strings.ToLower(req.Header.Get("Content-Type")), "application/x-www-form-urlencoded")
}
