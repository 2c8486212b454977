-- Left join in which most rows match, with a condition on times: orders filled after a second, by hour.
SELECT o.TradeDate, o.SecurityID, hour(o.TradeTime) AS Hour, count(*) AS orders,
       count(t.TradeTime) AS late, avg(date_diff('millisecond', o.TradeTime, t.TradeTime)) AS delay
FROM orders o LEFT JOIN trades t
  ON o.TradeDate = t.TradeDate AND o.SecurityID = t.SecurityID AND o.OrderNO = t.OfferApplSeqNum
 AND t.TradeTime > o.TradeTime + INTERVAL 1 SECOND
GROUP BY 1, 2, 3
