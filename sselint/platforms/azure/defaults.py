"""Application Gateway's defaults. Times are seconds."""

from sselint.model.setting import Documented

REQUEST_TIMEOUT = Documented(30, "terraform-provider-azurerm, backend_http_settings.request_timeout")
RESPONSE_BUFFERING = Documented("true", "https://docs.azure.cn/en-us/application-gateway/proxy-buffers")
ARM_REQUEST_TIMEOUT = Documented(
    20, "https://learn.microsoft.com/azure/application-gateway/configuration-http-settings"
)
