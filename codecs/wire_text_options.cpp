#include "codecs/wire_text_options.hpp"

#include "codecs/message.hpp"

namespace weft {

void write_text_options(wire::TextOptions::Builder out, const TextOptions& options) {
  out.setDelimiter(options.delimiter);
  out.setHeader(options.header);
  out.setSkippedLines(options.skipped_lines);
  auto nulls = out.initNullTexts(options.null_texts.size());
  for (size_t i = 0; i < nulls.size(); ++i) nulls.set(i, as_text(options.null_texts[i]));
  out.setGuessesHeader(options.guesses_header);
  out.setQuote(options.quote);
  out.setEscape(options.escape);
  out.setKeepsEmptyRows(options.keeps_empty_rows);
  out.setDecimalSeparator(options.notation.decimal_separator);
  out.setThousands(options.notation.thousands);
  out.setDateFormat(as_text(options.notation.date_format));
  out.setTimestampFormat(as_text(options.notation.timestamp_format));
  out.setEncoding(as_text(options.encoding));
}

TextOptions read_text_options(wire::TextOptions::Reader in) {
  return {static_cast<char>(in.getDelimiter()),
          in.getHeader(),
          in.getSkippedLines(),
          read_strings(in.getNullTexts()),
          in.getGuessesHeader(),
          static_cast<char>(in.getQuote()),
          static_cast<char>(in.getEscape()),
          in.getKeepsEmptyRows(),
          {static_cast<char>(in.getDecimalSeparator()), static_cast<char>(in.getThousands()),
           in.getDateFormat(), in.getTimestampFormat()},
          in.getEncoding()};
}

}  // namespace weft
