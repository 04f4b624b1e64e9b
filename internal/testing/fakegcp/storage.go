package fakegcp

import (
	"net/http"
	"strings"
)

// media is a reply that is sent as it is, and not as JSON.
type media []byte

func (s *Server) storageRoutes() []Route {
	const objects = "storage/v1/b/{bucket}/o"
	return []Route{
		{"storage.objects.list", "GET", objects, []string{"prefix", "delimiter", "pageToken"}, s.listObjects},
		{"storage.objects.get", "GET", objects + "/{object}", nil, s.getObject},
	}
}

// watchStorage sees every request, also one for which the fake has no route.
func (s *Server) watchStorage(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, path, isStorage := strings.Cut(r.URL.Path, "/storage/v1/b"); isStorage {
			query := r.URL.Query()
			s.Buckets.Watch(r.Method, path+"/"+query.Get("prefix"), strings.HasSuffix(path, "/o") && query.Get("delimiter") != "/")
		}
		next.ServeHTTP(w, r)
	})
}

func (s *Server) listObjects(r *http.Request) (any, *failure) {
	bucket := r.PathValue("bucket")
	if !s.Buckets.Has(bucket) {
		return nil, &failure{http.StatusNotFound, "notFound", "The specified bucket does not exist."}
	}
	page, err := s.Buckets.List(bucket, r.FormValue("prefix"), r.FormValue("pageToken"))
	if err != nil {
		return nil, invalid("Invalid page token")
	}
	type object struct {
		Name string `json:"name"`
		Size int    `json:"size,string"`
	}
	reply := struct {
		Kind     string   `json:"kind"`
		Next     string   `json:"nextPageToken,omitempty"`
		Prefixes []string `json:"prefixes,omitempty"`
		Items    []object `json:"items,omitempty"`
	}{Kind: "storage#objects", Next: page.Next, Prefixes: page.Prefixes}
	for _, found := range page.Objects {
		reply.Items = append(reply.Items, object{found.Key, found.Size})
	}
	return reply, nil
}

func (s *Server) getObject(r *http.Request) (any, *failure) {
	content, exists := s.Buckets.Get(r.PathValue("bucket"), r.PathValue("object"))
	switch {
	case r.FormValue("alt") != "media":
		return nil, invalid("The fake has no metadata of objects")
	case !exists:
		return nil, notFound(r.PathValue("object"))
	}
	return media(content), nil
}
