summary: Django's gzip holds the stream
why: >
  Before Django 6.1, GZipMiddleware and `gzip_page` compress a streaming response and do not flush it. With an async
  generator, 5.2 sends each event as a gzip file of its own, and a browser reads only the first.

  A response that has a Content-Encoding is left alone.
sources:
  - https://docs.djangoproject.com/en/5.2/ref/middleware/#module-django.middleware.gzip
bad:
  requirements.txt: |
    django~=5.2.0
  settings.py: |
    ALLOWED_HOSTS = ["127.0.0.1"]
    ROOT_URLCONF = "urls"
    MIDDLEWARE = ["django.middleware.gzip.GZipMiddleware"]
  urls.py: |
    import time

    from django.http import StreamingHttpResponse
    from django.urls import path


    def tokens():
        for word in "one word at a time".split():
            yield f"data: {word}\n\n"
            time.sleep(0.3)


    def chat(request):
        response = StreamingHttpResponse(tokens(), content_type="text/event-stream")
        return response


    urlpatterns = [path("chat", chat)]
good:
  requirements.txt: |
    django~=5.2.0
  settings.py: |
    ALLOWED_HOSTS = ["127.0.0.1"]
    ROOT_URLCONF = "urls"
    MIDDLEWARE = ["django.middleware.gzip.GZipMiddleware"]
  urls.py: |
    import time

    from django.http import StreamingHttpResponse
    from django.urls import path


    def tokens():
        for word in "one word at a time".split():
            yield f"data: {word}\n\n"
            time.sleep(0.3)


    def chat(request):
        response = StreamingHttpResponse(tokens(), content_type="text/event-stream")
        response["Content-Encoding"] = "identity"
        return response


    urlpatterns = [path("chat", chat)]
