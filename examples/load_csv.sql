-- Loads three files that were saved in three ways. Run it from the project's root.

CREATE TABLE trades (TradeDate DATE, SecurityID SYMBOL, TradeTime TIME(3), Price DECIMAL(10, 2),
                     Qty INT, Note STRING);
COPY trades FROM 'examples/csv/trades.csv';
-- A title, semicolons, decimal commas and another order of columns need no option.
COPY trades FROM 'examples/csv/spreadsheet.csv';
-- 03/08/2023 and 1,000 could each be read in two ways.
COPY trades FROM 'examples/csv/vendor.tsv' (DATEFORMAT '%d/%m/%Y', THOUSANDS ',', NULL 'NA');

SELECT SecurityID, max(TradeDate) AS latest, sum(Price * Qty)::DOUBLE AS value
FROM trades GROUP BY ALL ORDER BY SecurityID;
-- row ["000001", "2023-07-14", 305700.0]
-- row ["600519", "2023-08-03", 2486900.0]

-- A file can be queried with no table.
SELECT securityid, price * qty AS value FROM 'examples/csv/spreadsheet.csv';
-- row ["000001", 4700.0]
-- row ["600519", 172000.0]
