summary: gin-contrib/gzip holds events for a client that uses fetch
why: >
  Before 1.2.0 it does not flush its compressor. It skips requests that accept text/event-stream, so EventSource
  works, and a POST by fetch() gets nothing until the stream ends.
sources:
  - https://github.com/gin-contrib/gzip/commit/cb301401d3ac24cd228db8a389932fefd406e077
bad:
  main.go: |
    package main

    import (
      "fmt"
      "net/http"
      "time"

      "github.com/gin-contrib/gzip"
      "github.com/gin-gonic/gin"
    )

    func chat(c *gin.Context) {
      c.Header("Content-Type", "text/event-stream")
      for _, word := range []string{"one", "at a", "time"} {
        fmt.Fprintf(c.Writer, "data: %s\n\n", word)
        c.Writer.Flush()
        time.Sleep(400 * time.Millisecond)
      }
    }

    func main() {
      router := gin.New()
      router.Use(gzip.Gzip(gzip.BestSpeed))
      router.POST("/chat", chat)
      http.ListenAndServe("localhost:8080", router)
    }
  go.mod: |
    module chat

    require github.com/gin-contrib/gzip v0.0.6
    require github.com/gin-gonic/gin v1.8.1
good:
  main.go: |
    package main

    import (
      "fmt"
      "net/http"
      "time"

      "github.com/gin-contrib/gzip"
      "github.com/gin-gonic/gin"
    )

    func chat(c *gin.Context) {
      c.Header("Content-Type", "text/event-stream")
      for _, word := range []string{"one", "at a", "time"} {
        fmt.Fprintf(c.Writer, "data: %s\n\n", word)
        c.Writer.Flush()
        time.Sleep(400 * time.Millisecond)
      }
    }

    func main() {
      router := gin.New()
      router.Use(gzip.Gzip(gzip.BestSpeed, gzip.WithExcludedPaths([]string{"/chat"})))
      router.POST("/chat", chat)
      http.ListenAndServe("localhost:8080", router)
    }
  go.mod: |
    module chat

    require github.com/gin-contrib/gzip v0.0.6
    require github.com/gin-gonic/gin v1.8.1
