summary: Django reads the whole generator before it answers
why: >
  From Django 4.2, a StreamingHttpResponse needs an async generator under ASGI, and a sync one under WSGI. Given the
  other kind, it collects every item in a list first, and only logs a warning.
sources:
  - https://docs.djangoproject.com/en/5.2/ref/request-response/#streaminghttpresponse-objects
bad:
  Procfile: |
    web: uvicorn --factory django.core.asgi:get_asgi_application
  requirements.txt: |
    django~=5.2.0
  settings.py: |
    ALLOWED_HOSTS = ["127.0.0.1"]
    ROOT_URLCONF = "urls"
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
  Procfile: |
    web: uvicorn --factory django.core.asgi:get_asgi_application
  requirements.txt: |
    django~=5.2.0
  settings.py: |
    ALLOWED_HOSTS = ["127.0.0.1"]
    ROOT_URLCONF = "urls"
  urls.py: |
    import asyncio

    from django.http import StreamingHttpResponse
    from django.urls import path


    async def tokens():
        for word in "one word at a time".split():
            yield f"data: {word}\n\n"
            await asyncio.sleep(0.3)


    def chat(request):
        response = StreamingHttpResponse(tokens(), content_type="text/event-stream")
        return response


    urlpatterns = [path("chat", chat)]
