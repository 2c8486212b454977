-- Inner join with repeated keys on both sides: trades against the quotes of the same second.
SELECT t.TradeDate, t.SecurityID, count(*) AS pairs, avg(t.TradePrice - q.Bid) AS edge
FROM trades t JOIN quotes q
  ON t.TradeDate = q.TradeDate AND t.SecurityID = q.SecurityID
 AND date_diff('second', TIME '00:00:00', t.TradeTime) = date_diff('second', TIME '00:00:00', q.QuoteTime)
WHERE t.TradePrice > 0
GROUP BY t.TradeDate, t.SecurityID
