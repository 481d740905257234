from lsprotocol import types

OPTIONS = types.FormattingOptions(tab_size=2, insert_spaces=False)


async def test_a_range_a_typed_brace_and_the_document(editor):
    file = await editor.open('#usda 1.0\ndef "a" {\nstring b="🦾"  ;\nint c=1\n\ndef "d" {\n}\n}\n')
    client = editor.client

    selection = types.DocumentRangeFormattingParams(file.id, file.range_of("b="), OPTIONS)
    file.apply(await client.text_document_range_formatting_async(selection))
    assert '{\n    string b = "🦾";\nint c=1\n' in file.text

    typing = types.DocumentOnTypeFormattingParams(file.id, file.range_of("{\n}").end, "}", OPTIONS)
    file.apply(await client.text_document_on_type_formatting_async(typing))
    assert file.text.endswith('int c=1\n\n    def "d"\n    {\n    }\n}\n')

    whole = types.DocumentFormattingParams(file.id, OPTIONS)
    file.apply(await client.text_document_formatting_async(whole))
    assert file.text.startswith('#usda 1.0\n\ndef "a"\n{\n    string b = "🦾";\n    int c = 1\n')
    assert not await client.text_document_formatting_async(whole)
