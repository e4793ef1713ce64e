"""What clients say that they support."""

from lsprotocol import types
from pygls.protocol import default_converter

_SNIPPETS = {"snippetSupport": True, "documentationFormat": ["markdown", "plaintext"]}
LITERALS = {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": []}}}


def client(encoding="utf-16", experimental=None, **text_document):
    said = {
        "general": {"positionEncodings": [encoding]},
        "textDocument": text_document,
        "experimental": experimental,
    }
    return default_converter().structure(said, types.ClientCapabilities)


def minimal():
    return types.ClientCapabilities()


def rich(encoding="utf-16"):
    """Like VS Code."""
    item = _SNIPPETS | {
        "resolveSupport": {"properties": ["documentation", "detail"]},
        "insertTextModeSupport": {"valueSet": [1, 2]},
    }
    return client(
        encoding,
        {"commands": {"commands": ["editor.action.triggerSuggest"]}},
        completion={"completionItem": item, "insertTextMode": 2},
        codeAction=LITERALS,
        hover={"contentFormat": ["markdown", "plaintext"]},
        documentSymbol={"hierarchicalDocumentSymbolSupport": True},
    )


def indenting():
    """Like Neovim, which indents each line of a snippet and cannot be told not to."""
    return client("utf-8", completion={"completionItem": _SNIPPETS})
